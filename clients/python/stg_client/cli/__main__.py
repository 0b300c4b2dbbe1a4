from stg_client.cli import main

main()
