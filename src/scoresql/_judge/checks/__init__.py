"""One module a check. Each has `judged`, which takes a group's history and gives a finding."""
