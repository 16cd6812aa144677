from widefold.cli import main

main()
