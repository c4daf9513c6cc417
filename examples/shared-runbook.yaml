AWSTemplateFormatVersion: "2010-09-09"
Description: A document that is versioned in place, shared with a list of accounts, and kept only in production.

Parameters:
  Environment:
    Type: String
    AllowedValues: [dev, prod]
    Default: dev
  Release:
    Type: String
    Description: The release of the agent to install. A change makes a new version of the document.
    AllowedPattern: "[0-9.]+"
    Default: "1.0"
  ConsumerAccounts:
    Type: CommaDelimitedList
    Description: The accounts that may run the document.
    Default: ""

Conditions:
  IsProduction: !Equals [!Ref Environment, prod]

Resources:
  Runbook:
    Type: Versioned::SSM::Document
    Properties:
      Name: !Sub InstallAgent-${Environment}
      DocumentType: Command
      Content:
        schemaVersion: "2.2"
        description: !Sub Install agent ${Release}
        mainSteps:
          - name: install
            action: aws:runShellScript
            inputs:
              runCommand:
                - !Sub dnf install -y agent-${Release}
      Sharing:
        AccountIds: !Ref ConsumerAccounts
      DocumentDeletionPolicy: !If [IsProduction, Retain, Delete]

Outputs:
  Name:
    Value: !Ref Runbook
  Arn:
    Description: What the consumer accounts call the document.
    Value: !GetAtt Runbook.Arn
  Version:
    Value: !GetAtt Runbook.DocumentVersion
