name: Infrastructure

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * *"

permissions:
  contents: read
  id-token: write
  issues: write
  pull-requests: write

# One apply at a time, and never a cancelled one.
concurrency:
  group: infrastructure-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: false

env:
  TF_IN_AUTOMATION: "1"
  TF_INPUT: "0"
  STATE_BUCKET: ${{ vars.STATE_BUCKET }}

jobs:
  infrastructure:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
        working-directory: infrastructure
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      # A branch or a tag can move between the review of a plan and its apply. A commit cannot.
      - name: Install cairn
        env:
          CAIRN_REPOSITORY: ${{ vars.CAIRN_REPOSITORY }}
          CAIRN_COMMIT: ${{ vars.CAIRN_COMMIT }}
        run: |
          if [[ ! $CAIRN_COMMIT =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set the variable CAIRN_COMMIT to the full hash of a commit of cairn."
            exit 1
          fi
          git init --quiet "$RUNNER_TEMP/cairn"
          cd "$RUNNER_TEMP/cairn"
          git fetch --depth 1 "$CAIRN_REPOSITORY" "$CAIRN_COMMIT"
          git checkout --quiet "$CAIRN_COMMIT"
          npm run build
          npm install -g .

      # Only a merge gets a role that can write.
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          aws-region: us-east-1
          role-to-assume: ${{ github.event_name == 'push' && vars.APPLY_ROLE || vars.PLAN_ROLE }}

      - name: Check
        run: |
          cairn fmt -check -recursive
          cairn init -backend-config="bucket=$STATE_BUCKET"
          cairn validate -policy=../policy -format=github

      # The saved plan carries the state's serial, so apply refuses it if another run came between.
      # A plan that fails a policy is saved too, and is reported before the step fails.
      - name: Plan
        if: github.event_name != 'schedule'
        run: |
          cairn plan -policy=../policy -lock=false -concise -out=changes.plan || status=$?
          if [ -f changes.plan ]; then
            cairn show -format=github changes.plan
            cairn show -format=markdown changes.plan | tee plan.md >>"$GITHUB_STEP_SUMMARY"
          fi
          exit "${status:-0}"

      - name: Comment
        if: ${{ !cancelled() && github.event_name == 'pull_request' && hashFiles('infrastructure/plan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none

      # A saved plan leaves deferred work for the next one, which must pass the policy too.
      - name: Apply
        if: github.event_name == 'push'
        run: |
          for round in 1 2 3 4 5; do
            if [ "$round" -gt 1 ]; then
              cairn plan -policy=../policy -lock-timeout=10m -concise -out=changes.plan
              cairn show -format=markdown changes.plan >>"$GITHUB_STEP_SUMMARY"
            fi
            cairn apply -lock-timeout=10m -report=report.json changes.plan
            if [ "$(node -p 'require("./report.json").complete')" = true ]; then exit 0; fi
          done
          echo "::error::Deferred work remains after $round rounds."
          exit 1

      # Exit code 2 means that the state is out of date. That alone, as with tags = {} for null, is not worth a comment.
      - name: Drift
        if: github.event_name == 'schedule'
        run: |
          cairn plan -refresh-only -lock=false -concise -detailed-exitcode -out=drift.plan || status=$?
          if [ "${status:-0}" != 2 ]; then exit "${status:-0}"; fi
          cairn show -format=markdown drift.plan | tee drift.md >>"$GITHUB_STEP_SUMMARY"
          if grep -q '^### No drift' drift.md; then rm drift.md; fi

      - name: Report drift
        if: hashFiles('infrastructure/drift.md') != ''
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ vars.DRIFT_ISSUE }}
        run: gh issue comment "$NUMBER" --body-file drift.md
