AWSTemplateFormatVersion: "2010-09-09"
Description: Session Manager's preferences for this account and region, whether or not the console has saved some.

Parameters:
  LogGroup:
    Type: String
    Description: An encrypted log group that receives every session.
    Default: sessions

Resources:
  Preferences:
    Type: Versioned::SSM::Document
    Properties:
      Name: SSM-SessionManagerRunShell
      DocumentType: Session
      AdoptExisting: true
      DocumentDeletionPolicy: Retain
      Content:
        schemaVersion: "1.0"
        description: Session Manager preferences
        sessionType: Standard_Stream
        inputs:
          cloudWatchLogGroupName: !Ref LogGroup
          cloudWatchEncryptionEnabled: true
          cloudWatchStreamingEnabled: true
          s3EncryptionEnabled: true
          runAsEnabled: false
          idleSessionTimeout: "20"

Outputs:
  Name:
    Value: !Ref Preferences
