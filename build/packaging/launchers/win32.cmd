@echo off
rem The shardscope command of the desktop app, whose Electron stands in for Node.
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\Shardscope.exe" "%~dp0..\resources\app\out\cli\shardscope.cjs" %*
exit /b %ERRORLEVEL%
