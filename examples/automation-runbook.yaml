AWSTemplateFormatVersion: "2010-09-09"
Description: A runbook given as an object. Its booleans and numbers reach Systems Manager as booleans and numbers.

Parameters:
  RetentionDays:
    Type: Number
    Default: 90

Resources:
  Runbook:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: Automation
      DisplayName: Set log retention
      Content:
        schemaVersion: "0.3"
        description: Sets how long a log group keeps its events.
        parameters:
          LogGroup: {type: String, minChars: 1}
          DryRun: {type: Boolean, default: true}
        mainSteps:
          - name: decide
            action: aws:branch
            isEnd: true
            inputs:
              Choices:
                - {Variable: "{{ DryRun }}", BooleanEquals: false, NextStep: apply}
          - name: apply
            action: aws:executeAwsApi
            maxAttempts: 3
            inputs:
              Service: logs
              Api: PutRetentionPolicy
              logGroupName: "{{ LogGroup }}"
              retentionInDays: !Ref RetentionDays

Outputs:
  Name:
    Value: !Ref Runbook
  AutomationDefinitionArn:
    Description: What an EventBridge rule names as its target.
    Value: !GetAtt Runbook.AutomationDefinitionArn
