"""Text and faces to meaning: posts, rules, and the limit in force."""
