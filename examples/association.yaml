AWSTemplateFormatVersion: "2010-09-09"
Description: A State Manager association that follows its document's version, and runs only while a calendar is open.

Parameters:
  Release:
    Type: String
    Description: A change makes a new version, and moves the association to it in the same deploy.
    AllowedPattern: "[0-9.]+"
    Default: "1.0"

Resources:
  Doc:
    Type: Versioned::SSM::Document
    Properties:
      Content:
        schemaVersion: "2.2"
        description: !Sub Keep agent ${Release} installed
        mainSteps:
          - {name: ensure, action: "aws:runShellScript", inputs: {runCommand: [!Sub "dnf install -y agent-${Release}"]}}

  Calendar:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: ChangeCalendar
      Content: "BEGIN:VCALENDAR\r\nPRODID:-//AWS//Change Calendar 1.0//EN\r\nVERSION:2.0\r\nX-CALENDAR-TYPE:DEFAULT_OPEN\r\nEND:VCALENDAR\r\n"

  Association:
    Type: AWS::SSM::Association
    Properties:
      Name: !Ref Doc
      DocumentVersion: !GetAtt Doc.DocumentVersion
      CalendarNames: [!GetAtt Calendar.Arn]
      Targets:
        - {Key: "tag:Agent", Values: [managed]}
      ScheduleExpression: cron(0 2 ? * SUN *)
      # Without this, every change of version, a rollback too, runs on the fleet at once.
      ApplyOnlyAtCronInterval: true
      MaxConcurrency: 10%
      MaxErrors: "1"

Outputs:
  Name:
    Value: !Ref Doc
  AssociationId:
    Value: !Ref Association
