# `check_step` with 32 clients against the server's own empty route, then step 100,000 of a run against step 100.
command -v wrk > /dev/null || { echo "install wrk first" >&2; exit 2; }
git init -q
loop-factory serve --port 0 --rate-limit 10000000 > ../url &
trap "kill $!" EXIT
until url=$(grep -o 'http://.*' ../url); do sleep 0.1; done

# Each step is new, and every tenth fails, so no run is ever halted.
cat > ../steps.lua <<'LUA'
local sent, runs, name = 0, tonumber(os.getenv("RUNS")), os.getenv("NAME")
function request()
  sent = sent + 1
  local failure = sent % 10 == 0 and "exit 1 after 0.4s" or ""
  local step = '{"run_id": "%s%d", "tool": "Bash", "args": {"command": "make part%d"}, "error": "%s"}'
  return wrk.format("POST", "/api/run/check_step", nil, step:format(name, sent % runs, sent, failure))
end
LUA
load() { wrk --threads 1 --connections 32 --duration "$1" "${@:2}" "$url/health"; }
figure() { awk -v pattern="$1" -v field="$2" '$0 ~ pattern { print $field }'; }
steps_stored() { curl -s -d '{}' "$url/api/run/weekly_report" | sed 's/.*"usage":{"steps":\([0-9]*\).*/\1/'; }

empty=$(load 5s | figure Requests/sec 2)
result=$(RUNS=32 NAME=client load 5s --script ../steps.lua)
if grep -E 'Non-2xx|Socket errors' <<< "$result"; then exit 1; fi
answered=$(figure 'requests in' 1 <<< "$result")
echo "check_step runs at $(figure Requests/sec 2 <<< "$result" | awk -v empty="$empty" '{ printf "%.2f", $1 / empty }') of the empty route's rate"
# Up to 32 more were on their way when the clients stopped.
echo "$answered steps were answered, and $(steps_stored) stored"
test "$(steps_stored)" -ge "$answered"

length_of() { loop-factory breaker status "$1" --json 2> /dev/null | sed -n 's/.*"steps":\([0-9]*\),"halted.*/\1/p'; }
until [ "$(length_of long0 | grep . || echo 0)" -ge 100000 ]; do RUNS=1 NAME=long load 2s --script ../steps.lua > /dev/null; done
# Prints curl's settings for a hundred steps of a run, on one connection.
hundred() {
  for n in $(seq "$2" $(($2 + 99))); do
    printf 'next\nurl = %s/api/run/check_step\noutput = /dev/null\nwrite-out = "%%{time_total}\\n"\n' "$url"
    printf 'data = {"run_id":"%s","tool":"Bash","args":{"command":"make-%d"}}\n' "$1" "$n"
  done | tail -n +2 | curl -s --config -
}
for round in $(seq 20); do
  hundred "short$round" 1 > /dev/null
  hundred "short$round" 101 >> ../early
  hundred long0 "${round}000" >> ../late
done
median() { sort -n "$1" | sed -n 1000p; }
awk -v early="$(median ../early)" -v late="$(median ../late)" 'BEGIN { printf "a step past 100,000 takes %.2f times one past 100\n", late / early }'
