# For this repository or a fork: copy to .github/workflows/. It fails a pull request that changes an
# answer or is slower. gate-your-function.yml is for other repositories.
name: NMS regression gate

on: pull_request

permissions:
  contents: read

jobs:
  regress:
    runs-on: ubuntu-24.04 # A runner with a GPU and the CUDA toolkit also gates cuda-tuned.
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # HEAD is the pull request merged; its first parent is the target branch.

      - name: Compare with the target branch
        run: scripts/regress HEAD^1 --out gate

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('gate/summary.md') != '' }}
        run: cat gate/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nms-gate
          path: gate
