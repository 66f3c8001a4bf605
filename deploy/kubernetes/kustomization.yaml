# It needs a Secret named `points`, and servers of your own: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - settings.yaml
  - migrate.yaml
  - consumer.yaml
  - retry-job.yaml
  - scheduler.yaml
  - api.yaml
images:
  # Add `newName` with the place that you push the image to.
  - name: points-ledger
    newTag: 0.3.0
