from white_service.cli import main

main()
