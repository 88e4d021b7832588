@echo off
rem Double-click to start Winnow. The first start installs what it needs.
cd /d "%~dp0"
where py >nul 2>nul
if errorlevel 1 (python run.py %*) else (py -3 run.py %*)
if errorlevel 1 pause
