from groundwatch.cli import main

main()
