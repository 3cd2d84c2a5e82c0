"""What ends a whole run, with the exit statuses of nms-bench."""

BAD_INPUT = 2
MACHINE_FAULT = 4


class Stop(Exception):
    def __init__(self, cause: str, status: int = BAD_INPUT) -> None:
        super().__init__(cause)
        self.status = status
