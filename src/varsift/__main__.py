from varsift.cli import main

main()
