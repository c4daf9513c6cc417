AWSTemplateFormatVersion: "2010-09-09"
Description: A change calendar that is open except at the end of the year.

Resources:
  Calendar:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: ChangeCalendar
      # iCalendar's lines end in CRLF, which a YAML block cannot hold.
      Content: !Join
        - "\r\n"
        - - BEGIN:VCALENDAR
          - PRODID:-//AWS//Change Calendar 1.0//EN
          - VERSION:2.0
          - X-CALENDAR-TYPE:DEFAULT_OPEN
          - BEGIN:VEVENT
          - UID:year-end-freeze
          - DTSTAMP:20270101T000000Z
          - DTSTART:20271220T000000Z
          - DTEND:20280103T000000Z
          - SUMMARY:Year-end freeze
          - END:VEVENT
          - END:VCALENDAR
          - ""

Outputs:
  Name:
    Value: !Ref Calendar
