@takes data, helpers, script, style, title
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>${title}</title>
<style>
${style}</style>
</head>
<body>
<h1>${title}</h1>
<noscript>This page needs JavaScript. Its figures are in its source, as JSON.</noscript>
<script type="application/json" id="data">${data}</script>
<script>
${helpers}
${script}</script>
</body>
</html>
