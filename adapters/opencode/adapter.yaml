reads_shared_skills: true
yours_to_do: Start OpenCode in this folder, and ask it to work the queue.
