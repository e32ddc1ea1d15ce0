from kerasnet.cli import main

main()
