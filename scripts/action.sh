#!/usr/bin/env bash
# The review step of action.yml. It runs in the checkout of the pull request.
set -euo pipefail

fail() {
  echo "::error title=Gemini review::$1"
  exit 2
}

[[ -n $GEMINI_API_KEY ]] || fail "The api-key input is empty. GitHub gives no secrets to a pull request from a fork."
for commit in "$REVIEW_BASE" "$REVIEW_HEAD"; do
  [[ $commit =~ ^[0-9a-f]{40,64}$ ]] || fail "base and head must be full commit ids. Only a pull request supplies them itself."
done

# actions/checkout fetches one commit, and part of the history could give a wrong merge base.
if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
  git fetch --quiet --no-tags --unshallow origin "$REVIEW_BASE" "$REVIEW_HEAD"
elif ! git cat-file -e "$REVIEW_BASE" || ! git cat-file -e "$REVIEW_HEAD"; then
  git fetch --quiet --no-tags origin "$REVIEW_BASE" "$REVIEW_HEAD"
fi

options=(--allow-read --format=github "--depth=$REVIEW_DEPTH")
[[ $REVIEW_FAIL_ON == none ]] || options+=("--fail-on=$REVIEW_FAIL_ON")
[[ -z $REVIEW_MODEL ]] || options+=("--model=$REVIEW_MODEL")
[[ -z $REVIEW_PROMPT ]] || options+=("--prompt=$REVIEW_PROMPT")
while read -r path; do
  [[ -z $path ]] || options+=("--path=$path")
done <<<"${REVIEW_PATHS//$'\r'/}"

range="$REVIEW_BASE...$REVIEW_HEAD"
status=0
PI_GEMINI_ACP_ROUTES=api node "$GITHUB_ACTION_PATH/bin/pi-gemini.cjs" review "$range" "${options[@]}" </dev/null || status=$?

# A partial review fails a gate. Where there is none, its warning is enough.
if [[ $REVIEW_FAIL_ON == none && $status == 3 ]]; then status=0; fi
exit "$status"
