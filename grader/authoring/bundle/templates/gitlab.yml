# Advice for the student: anyone who can push here can change this file, so it proves no mark.
check:
  image: python:{{ python }}
  timeout: 30 minutes
  script:
    - python {{ launcher }} . --junit junit.xml{{ options }}
  # These mean that the grader failed, not the work, so they show as a warning.
  allow_failure:
    exit_codes: [2, 3]
  artifacts:
    when: always
    reports:
      junit: junit.xml
