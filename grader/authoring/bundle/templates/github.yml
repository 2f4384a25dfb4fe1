# Advice for the student: anyone who can push here can change this file, so it proves no mark.
name: Check
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "{{ python }}"
      - name: Run the public checks
        run: |
          status=0
          python {{ launcher }} .{{ options }} || status=$?
          if [ "$status" -gt 1 ]; then
            notice="The grader could not give a mark. This is not a zero: run it again, or tell staff."
            echo "::warning title=Not graded::$notice"
            echo "$notice" >> "$GITHUB_STEP_SUMMARY"
          fi
          exit "$status"
