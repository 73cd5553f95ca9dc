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
    {"number":2,"met":true,"evidence":"More than 100% raises before any price changes."}]}' | tr -d '\n'
  exit
esac
case $spec-$LOOP_FACTORY_ITERATION in
  gift-cards-*) echo "Does a refund go back to the gift card, or to the bank card?" > "$LOOP_FACTORY_QUESTION"; end 0.19 ;;
  search-by-isbn-1 | order-emails-1) touch "shop/$name.py"; end 0.42 ;;
  search-by-isbn-*) tool 1 "pytest tests/test_search.py"; exec sleep 600 ;;
  faster-covers-*)
    for call in 1 2 3 4; do
      tool $call "pip install pillow-avif"
      echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"'$call'","is_error":true,"content":"no matching distribution"}]}}'
    done
    end 0.08 ;;
  discount-codes-1)
    sed -i 's/^def total(lines):/def total(lines, percent=0):/
      s/^    return round(subtotal, 2)/    if percent > 100:\n        raise ValueError("a code is worth 100% at most")\n    return round(subtotal * (100 - percent) \/ 100, 2)/' shop/basket.py
    cat > tests/test_codes.py <<'END'
from types import SimpleNamespace as Line

from shop.basket import total


def test_ten_percent():
    assert total([Line(price=9.99, count=2)], percent=10) == 17.98
END
    echo '{"1": ["test_ten_percent"]}' > "$LOOP_FACTORY_CRITERIA"
    end 0.56 ;;
  discount-codes-*) end 0.12 ;;
esac
echo "ENABLED = True" > "shop/$name.py"
end "0.$((${#spec} * 4))"
