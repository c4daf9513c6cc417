def main(event: dict[str, str], _context: object) -> dict[str, str]:
    return {"restarted": event["service"]}
