AWSTemplateFormatVersion: "2010-09-09"
Description: A policy document that collects software inventory, stored as YAML.

Resources:
  Policy:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: Policy
      DocumentFormat: YAML
      Content:
        schemaVersion: "2.0"
        description: Collects applications and network settings.
        mainSteps:
          - name: collect
            action: aws:softwareInventory
            inputs:
              applications: Enabled
              networkConfig: Enabled

Outputs:
  Name:
    Value: !Ref Policy
