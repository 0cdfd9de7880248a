# An autoscaling cluster on AWS. docs/clusters.md says what to prepare and how to use it.
# Replace each REPLACE_ME, build the wheel (`python -m build --wheel`), and run `ray up cluster.yaml`.
cluster_name: morphray
max_workers: 24
upscaling_speed: 2.0
idle_timeout_minutes: 5
# `ray up` hands your ~/.ray/auth_token to the nodes, which refuse whoever lacks it.
auth_mode: token

provider:
  type: aws
  region: eu-north-1
  # Ray reaches the nodes at their private addresses, so run it from inside the VPC, or through a VPN.
  use_internal_ips: true
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    # It holds the driver, and no actors.
    resources: {CPU: 0}
    node_config:
      <<: &every_node
        # Ubuntu 22.04 or later with NVIDIA's driver, such as the Deep Learning Base OSS Nvidia Driver GPU AMI.
        ImageId: ami-REPLACE_ME
        # Naming a group keeps Ray from making its own, which would open SSH to the whole internet.
        NetworkInterfaces:
          - DeviceIndex: 0
            SubnetId: subnet-REPLACE_ME
            Groups: [sg-REPLACE_ME]
            AssociatePublicIpAddress: false
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - DeviceName: /dev/sda1
            Ebs: {VolumeSize: 120, VolumeType: gp3, Encrypted: true}
      InstanceType: m6i.xlarge
      IamInstanceProfile: {Name: morphray-head}

  cpu_spot:
    min_workers: 0
    max_workers: 20
    resources: {CPU: 16}
    node_config:
      <<: *every_node
      InstanceType: c6a.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: morphray-worker}

  gpu:
    # While this may be above 0, the model runs on GPUs unless the job is given --device cpu.
    min_workers: 0
    max_workers: 4
    # Its CPUs are left to the model actors, which reserve only the GPU.
    resources: {CPU: 0, GPU: 1}
    node_config:
      <<: *every_node
      InstanceType: g4dn.2xlarge
      IamInstanceProfile: {Name: morphray-worker}

file_mounts:
  ~/morphray/dist: ./dist
  ~/morphray/constraints.txt: ./constraints.txt

setup_commands:
  - python3 -m pip install --user --break-system-packages uv
  - test -d ~/venv || python3 -m uv venv --python 3.11 ~/venv
  - >-
    python3 -m uv pip install --python ~/venv --reinstall-package morphray
    --constraint ~/morphray/constraints.txt "$(ls ~/morphray/dist/morphray-*.whl)[large]"
  - grep -q venv/bin ~/.bashrc || echo 'export PATH=~/venv/bin:$PATH' >> ~/.bashrc
head_setup_commands:
  # The autoscaler's AWS client, in the version that s3fs allows.
  - >-
    ~/venv/bin/python -c 'import botocore; print("botocore==" + botocore.__version__)'
    | python3 -m uv pip install --python ~/venv boto3 --requirement -
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076
    --dashboard-host=127.0.0.1 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
