# Sortroom on Render. docs/deploy.md has the steps.
# The region, and the database's name, user and version, cannot be changed once they exist.

services:
  - type: web
    name: sortroom
    runtime: docker # the native runtime has no Tesseract
    region: frankfurt
    plan: starter # a free one sleeps through webhooks
    autoDeployTrigger: checksPass
    # Both services migrate, since either may deploy first. A lock makes the second wait.
    preDeployCommand: sortroom migrate
    # Not /readyz: with the database away, Render would stop the 503 that tells senders to try again.
    healthCheckPath: /healthz
    maxShutdownDelaySeconds: 40 # above SHUTDOWN_TIMEOUT
    envVars:
      - fromGroup: sortroom
      - key: DATABASE_URL
        fromDatabase: {name: sortroom-db, property: connectionString}
      - key: REDIS_URL
        fromService: {type: keyvalue, name: sortroom-queue, property: connectionString}
      - key: PUBLIC_URL
        fromService: {type: web, name: sortroom, envVarKey: RENDER_EXTERNAL_URL}
      # Render's own network, then Cloudflare's (cloudflare.com/ips-v4), which stands in front of it.
      # With "*", a visitor could name any address and so pass the limit on failed sign-ins.
      - key: FORWARDED_ALLOW_IPS
        value: >-
          127.0.0.1, ::1, 10.0.0.0/8,
          103.21.244.0/22, 103.22.200.0/22, 103.31.4.0/22, 104.16.0.0/13, 104.24.0.0/14,
          108.162.192.0/18, 131.0.72.0/22, 141.101.64.0/18, 162.158.0.0/15, 172.64.0.0/13,
          173.245.48.0/20, 188.114.96.0/20, 190.93.240.0/20, 197.234.240.0/22, 198.41.128.0/17

  - type: worker
    name: sortroom-worker
    runtime: docker
    region: frankfurt
    plan: starter
    autoDeployTrigger: checksPass
    preDeployCommand: sortroom migrate
    dockerCommand: sortroom worker
    maxShutdownDelaySeconds: 40
    envVars:
      - fromGroup: sortroom
      - key: DATABASE_URL
        fromDatabase: {name: sortroom-db, property: connectionString}
      - key: REDIS_URL
        fromService: {type: keyvalue, name: sortroom-queue, property: connectionString}
      - key: PUBLIC_URL
        fromService: {type: web, name: sortroom, envVarKey: RENDER_EXTERNAL_URL}

  - type: keyvalue
    name: sortroom-queue
    region: frankfurt
    plan: starter
    maxmemoryPolicy: noeviction
    ipAllowList: []

databases:
  - name: sortroom-db
    region: frankfurt
    plan: basic-256mb
    postgresMajorVersion: "17"
    databaseName: sortroom
    user: sortroom
    diskSizeGB: 15
    storageAutoscalingEnabled: true # the originals are kept here, and a full disk turns replies away
    ipAllowList: [] # without this, it takes logins from anywhere

# Add every further setting to this group in the dashboard, so that web and worker agree.
envVarGroups:
  - name: sortroom
    envVars:
      # Generated once. With Zendesk, put its webhook's signing secret in this one's place.
      - key: WEBHOOK_SECRET
        generateValue: true
      - key: API_TOKEN
        generateValue: true
