reads_shared_skills: true
yours_to_do: Start Gemini CLI in this folder, and trust it. `/skills list` shows the skills.
