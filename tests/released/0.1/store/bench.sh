echo "$CHAT_X" >>runs
echo "cost $((100 / CHAT_X)), answer $((CHAT_X == 3))"
