# Read by every system under test in place of the shop's application.yml.
spring:
  main:
    banner-mode: off
logging:
  level:
    root: warn
    # It warns whenever a busy machine delays one of its own filters.
    org.jobrunr.jobs.filters: error
