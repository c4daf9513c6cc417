AWSTemplateFormatVersion: "2010-09-09"
Description: A runbook given as a string, because only its script knows the types in InputPayload.

Resources:
  Runbook:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: Automation
      Content: !Sub |
        # Comments are stored too.
        schemaVersion: "0.3"
        mainSteps:
          - name: report
            action: aws:executeScript
            inputs:
              Runtime: python3.11
              Handler: main
              InputPayload: {account: "${AWS::AccountId}", limit: 10, verbose: false}
              Script: |
                def main(payload, context):
                    return payload

Outputs:
  Name:
    Value: !Ref Runbook
