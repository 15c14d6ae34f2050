name: Gemini review
description: Has Gemini review a pull request, annotates it with the findings, and writes the job summary.

inputs:
  api-key:
    description: A Gemini API key. Pass it from a secret.
    required: true
  fail-on:
    description: The least severity that fails the job, which is blocker, important or none.
    default: blocker
  depth:
    description: thorough looks around and verifies its findings. quick is one call.
    default: thorough
  model:
    description: pro, flash, lite or a model's id.
    default: ""
  paths:
    description: Files, folders or globs to keep the review to, one on each line. One that starts with ! is left out.
    default: ""
  prompt:
    description: More instructions for the reviewer.
    default: ""
  base:
    description: The id of the commit to compare with. The review starts at the merge base.
    default: ${{ github.event.pull_request.base.sha }}
  head:
    description: The id of the commit to review.
    default: ${{ github.event.pull_request.head.sha }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 24
        package-manager-cache: false
    - name: Build pi-gemini
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --omit=dev --ignore-scripts --no-audit --no-fund && node scripts/build.mjs
    # Inputs reach the script as variables, so that none is ever read as shell.
    - name: Review
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        GEMINI_API_KEY: ${{ inputs.api-key }}
        REVIEW_FAIL_ON: ${{ inputs.fail-on }}
        REVIEW_DEPTH: ${{ inputs.depth }}
        REVIEW_MODEL: ${{ inputs.model }}
        REVIEW_PATHS: ${{ inputs.paths }}
        REVIEW_PROMPT: ${{ inputs.prompt }}
        REVIEW_BASE: ${{ inputs.base }}
        REVIEW_HEAD: ${{ inputs.head }}
