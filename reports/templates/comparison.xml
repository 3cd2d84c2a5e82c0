<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nms-bench compare" tests="{{tests}}" failures="{{failures}}" errors="0">
  <testsuite name="nms-bench compare" tests="{{tests}}" failures="{{failures}}" errors="0" skipped="{{skipped}}">
{{#rows}}
    <testcase classname="{{algorithm}}" name="{{task}}">
{{#fails}}
      <failure type="{{verdict}}" message="{{> finding.xml}}"/>
{{/fails}}
{{#unproved}}
      <skipped message="{{> finding.xml}}"/>
{{/unproved}}
      <system-out>{{> finding.xml}}</system-out>
    </testcase>
{{/rows}}
    <system-out>{{basis}}{{#settings}} {{settings}}.{{/settings}}{{#warnings}} {{.}}{{/warnings}} {{tally}}{{#remedy}} Why: {{remedy}}.{{/remedy}}</system-out>
  </testsuite>
</testsuites>
