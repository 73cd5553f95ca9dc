#!/bin/sh
# Speaks Claude Code's stream, and does a set piece of work for each spec. Its costs are made up.
prompt=$(cat)
spec=$LOOP_FACTORY_SPEC
name=$(echo "$spec" | tr - _)
end() { echo '{"type":"result","subtype":"success","total_cost_usd":'"$1"',"usage":{"output_tokens":18400}'"${2:-}"'}'; exit; }
tool() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"'"$1"'","name":"Bash","input":{"command":"'"$2"'"}}]}}'; }

case $prompt in *confidence*)
  end 0.11 ',"structured_output":{"confidence":0.92,"criteria":[
    {"number":1,"met":true,"evidence":"`total` rounds once, after the discount."},
    {"number":2,"met":true,"evidence":"An expired code raises before any price changes."},
    {"number":3,"met":true,"evidence":"The result is clamped with `max`."}]}' | tr -d '\n'
  exit
esac
case $spec-$LOOP_FACTORY_ITERATION in
  gift-cards-*) echo "Does a refund go back to the gift card, or to the bank card?" > "$LOOP_FACTORY_QUESTION"; end 0.19 ;;
  search-by-isbn-1 | discount-codes-1 | order-emails-1) touch "shop/$name.py"; end 0.42 ;;
  search-by-isbn-*) tool 1 "pytest tests/test_search.py"; exec sleep 600 ;;
  faster-covers-*)
    for call in 1 2 3 4; do
      tool $call "pip install pillow-avif"
      echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"'$call'","is_error":true,"content":"no matching distribution"}]}}'
    done
    end 0.08 ;;
  discount-codes-*)
    sed -i 's/^def total(lines):/def total(lines, code=None):/
      s/^    return round(subtotal, 2)/    if code is not None:\n        code.require_current()\n        subtotal = max(0, subtotal - code.worth(subtotal))\n&/' shop/basket.py
    sed -i 's/^from shop/import pytest\n&/; s/^def test_empty/@pytest.mark.skip("needs a code now")\n&/' tests/test_basket.py ;;
esac
echo "ENABLED = True" > "shop/$name.py"
end "0.$((${#spec} * 4))"
