AWSTemplateFormatVersion: "2010-09-09"
Description: A configuration for AWS AppConfig, and the schema that it is held to.

Resources:
  Schema:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: ApplicationConfigurationSchema
      Content:
        type: object
        additionalProperties: false
        properties:
          checkout: {type: boolean}
          workers: {type: integer, minimum: 1}

  Configuration:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: ApplicationConfiguration
      # A new version of the schema replaces the configuration, as Systems Manager cannot change what it requires.
      Requires:
        - Name: !Ref Schema
          Version: !GetAtt Schema.DocumentVersion
      # A string, since the types in a configuration are its own.
      Content: |
        checkout: true
        workers: 4

Outputs:
  Name:
    Value: !Ref Configuration
