AWSTemplateFormatVersion: "2010-09-09"
Description: A Distributor package. Each release is a version, of which Systems Manager allows 25.

Parameters:
  Bucket:
    Type: String
    Description: Holds agent/RELEASE/agent.zip. The type's execution role must be able to read it.
  Release:
    Type: String
    Default: "1.10"
  Checksum:
    Type: String
    Description: The SHA-256 of agent.zip.
    AllowedPattern: "[0-9a-f]{64}"

Resources:
  Package:
    Type: Versioned::SSM::Document
    Properties:
      DocumentType: Package
      VersionName: !Ref Release
      # A folder for each release, so that a rollback finds the old file where it was.
      Attachments:
        - Key: SourceUrl
          Values: [!Sub "s3://${Bucket}/agent/${Release}"]
      Content:
        schemaVersion: "2.0"
        version: !Ref Release
        packages:
          amazon:
            _any:
              x86_64: {file: agent.zip}
        files:
          agent.zip:
            checksums: {sha256: !Ref Checksum}

Outputs:
  Name:
    Value: !Ref Package
