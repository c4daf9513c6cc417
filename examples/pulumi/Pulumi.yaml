name: versioned-ssm-document-example
description: A document through Cloud Control, and an association that follows its version.
runtime: nodejs
