namespace DryadNet;

/// <summary>
/// Windows refuses to replace or delete a file that is open, and virus scanners and indexers open every new file for a moment. So these
/// operations are tried again for a while. Other systems never refuse for that reason, and get one try.
/// </summary>
internal static class HeldFiles
{
    private const int PatienceSeconds = 5;
    private const int LongestPauseMilliseconds = 200;

    public static void Move(string from, string to, bool overwrite = true) => Retry(to, () => File.Move(from, to, overwrite));

    public static void Delete(string path) => Retry(path, () => File.Delete(path));

    public static void DeleteFolder(string path) => Retry(path, () => Directory.Delete(path, recursive: true));

    /// <exception cref="FileHeldException">The file was still held at the last try.</exception>
    public static void Retry(string path, Action operation)
    {
        long deadline = Environment.TickCount64 + (PatienceSeconds * 1000);
        for (int pause = 5; ; pause = Math.Min(2 * pause, LongestPauseMilliseconds))
        {
            try
            {
                operation();
                return;
            }
            catch (Exception exception) when (OperatingSystem.IsWindows() && MayBeHeld(exception))
            {
                if (Environment.TickCount64 > deadline)
                {
                    throw new FileHeldException(
                        $"Windows refused access to '{path}' for {PatienceSeconds} s. Another program has it open, such as a spreadsheet, a "
                            + "sync client or a virus scanner, or it is read-only for you. Close that program or get the right to change it, "
                            + "and run the job again.",
                        exception
                    );
                }

                Thread.Sleep(pause);
            }
        }
    }

    // Replacing an open file is "access denied". The codes are a sharing violation, a locked range, a folder whose deleted files are
    // still open, and a mapped file.
    private static bool MayBeHeld(Exception exception) =>
        exception is UnauthorizedAccessException
        || (exception is IOException && (exception.HResult & 0xFFFF) is 5 or 32 or 33 or 145 or 1224);
}

/// <summary>Its message is complete: it names the file, the likely cause and what to do.</summary>
internal sealed class FileHeldException(string message, Exception cause) : IOException(message, cause);
