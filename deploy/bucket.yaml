AWSTemplateFormatVersion: "2010-09-09"
Description: Holds the packages from which Versioned::SSM::Document is registered.

Parameters:
  OrganizationId:
    Type: String
    Description: The organization whose accounts may read the bucket. If blank, only this account may.
    AllowedPattern: (o-[a-z0-9]{10,32})?
    Default: ""

Conditions:
  IsForOrganization: !Not [!Equals [!Ref OrganizationId, ""]]

Resources:
  # Its name is generated, since a name that can be predicted can be taken first.
  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      VersioningConfiguration: {Status: Enabled}

  Policy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool: {aws:SecureTransport: "false"}
          - !If
            - IsForOrganization
            - Sid: ReadFromTheOrganization
              Effect: Allow
              Principal: "*"
              Action: [s3:GetObject, s3:ListBucket]
              Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
              Condition:
                StringEquals: {aws:PrincipalOrgID: !Ref OrganizationId}
            - !Ref AWS::NoValue

Outputs:
  Bucket:
    Value: !Ref Bucket
