from scoresql._cli import main

main()
