@echo off
rem Double-click to start Winnow. The first start installs what it needs.
rem Every path is given in full, because cmd cannot change to a network folder.
setlocal
set "HERE=%~dp0"
set "FETCHED=%USERPROFILE%\.winnow\python"
set "BUILD=cpython-3.13.9-windows-x86_64-none"
set "PYTHON="
rem Otherwise py may install a version that it is asked for, without a question.
set "PYTHON_MANAGER_AUTOMATIC_INSTALL=false"
set "PYLAUNCHER_ALLOW_INSTALL="

call :find
if not defined PYTHON call :offer
if not defined PYTHON goto no_python
call %PYTHON% "%HERE%run.py" %*
set "STATUS=%ERRORLEVEL%"
if not "%STATUS%"=="0" pause
exit /b %STATUS%

:no_python
echo Install Python 3.13 with the "Windows installer (64-bit)" from python.org, and start Winnow again.
pause
exit /b 1

:find
rem The Python that Winnow was set up with comes first, since another would have to set it up again.
call :try "%HERE%.venv\Scripts\python.exe"
call :try "%FETCHED%\%BUILD%\python.exe"
for %%V in (3.13 3.12 3.11 3.14) do call :try py -%%V
call :try python
exit /b

:try
if defined PYTHON exit /b
call %* "%HERE%run.py" --check-python >nul 2>nul
if "%ERRORLEVEL%"=="0" set PYTHON=%*
exit /b

:offer
echo Winnow needs Python 3.11 to 3.14 for x64, and found none.
echo It can fetch Python 3.13 with the program uv, from astral.sh and github.com, into
echo "%FETCHED%". That needs no administrator.
set "ANSWER=n"
set /p "ANSWER=Fetch Python now? Type y for yes, and press Enter: "
if /i not "%ANSWER%"=="y" exit /b
set "UV_UNMANAGED_INSTALL=%FETCHED%\uv"
powershell -NoProfile -ExecutionPolicy ByPass -Command "irm https://astral.sh/uv/install.ps1 | iex"
"%FETCHED%\uv\uv.exe" python install %BUILD% --install-dir "%FETCHED%" --no-bin --no-registry
call :find
exit /b
