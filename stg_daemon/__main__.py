from stg_daemon._command import serve

if __name__ == "__main__":
    serve(prog_name="python -m stg_daemon")
