Parameters: {P: {Type: CommaDelimitedList, Default: "a,b"}, Q: {Type: String}}
Mappings: {M: {a: {b: c}}}
Conditions: {C: !Or [!Equals [!Ref Q, x], !Not [!Condition C]]}
Resources:
  R: {Type: AWS::IAM::Role, Properties: {ManagedPolicyArns: [!If [C, !Ref M, !Ref AWS::NoValue]]}}
  M:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [!Ref R]
      PolicyDocument: !Sub
        - |
          {"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": "s3:*",
           "Resource": "arn:aws:s3:::${A}/${!aws:username}é",
           "Condition": {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}, "StringLike": {"k/${Q}": "?*"}}}}
        - A: !Join [-, [!Select [0, !Ref P], !FindInMap [M, a, b], !GetAtt R.Arn]]
