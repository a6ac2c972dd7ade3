from longlook.cli import main

main()
