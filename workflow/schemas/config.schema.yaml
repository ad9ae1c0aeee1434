$schema: https://json-schema.org/draft/2020-12/schema
description: The config of kernelproof. config/README.md explains each key.
type: object
additionalProperties: false
properties:
  suite_paths: &names
    type: array
    minItems: 1
    items: {type: string, minLength: 1}
  suites: *names
  select: *names
  only_failed: {type: boolean, default: false}
  fail_fast: {type: boolean, default: false}

  builds: *names
  workers:
    <<: &counts
      type: array
      minItems: 1
      maxItems: 256
      items: {type: integer, minimum: 1, maximum: 4096}
    default: [1, 4]
  ranks:
    <<: *counts
    default: [1, 2, 3]
  per_suite:
    type: object
    default: {}
    additionalProperties:
      type: object
      additionalProperties: false
      properties: {builds: *names, workers: *counts, ranks: *counts}
  custom_builds:
    type: object
    default: {}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        env:
          type: object
          additionalProperties: {type: string, minLength: 0}
        cpu_flags:
          type: array
          items: {type: string}

  seed: {type: integer, minimum: 0, default: 0}
  timeout: {type: number, exclusiveMinimum: 0, maximum: 1000000, default: 300}
  repeats: {type: integer, minimum: 0, maximum: 1000, default: 3}
  memory_limit_mb: {type: integer, minimum: 100}
  mesh: {type: string}
  launcher: {type: string}
  mpi_library: {type: string}
  baseline: {type: string}
  results_dir: {type: string, default: results}

  study:
    type: object
    default: {}
    additionalProperties: false
    properties:
      seeds: {type: integer, minimum: 1, maximum: 100000, default: 20}
      ranges:
        type: array
        minItems: 1
        items: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
        default: [[-1, 1], [1, 2]]
      precisions:
        type: array
        minItems: 1
        items: {enum: [f64, f32]}
        default: [f64, f32]
      max_values: {type: integer, minimum: 1, default: 100000}
      exclude:
        type: array
        items: {type: string}
        default: ["*_partitioned"]

  mutation:
    type: object
    default: {}
    additionalProperties: false
    properties:
      sample: {type: integer, minimum: 1, maximum: 100000, default: 100}
      seed: {type: integer, minimum: 0, default: 0}
      batch: {type: integer, minimum: 1, default: 25}
      files: &paths
        type: array
        items: {type: string, minLength: 1}
        default: []
      equivalents: *paths
      tolerances:
        type: array
        maxItems: 20
        items: {type: string, pattern: '^(auto|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?)$'}
        default: []
      only_survivors: {type: boolean, default: false}
