namespace DryadNet.Protocol;

/// <summary>Reads the links in which Linux describes a process under /proc.</summary>
internal static class ProcessLinks
{
    /// <summary>Null if there is no such link, or if this user may not read it.</summary>
    public static string? Read(string link)
    {
        try
        {
            return OperatingSystem.IsLinux() ? new FileInfo(link).LinkTarget : null;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            return null;
        }
    }

    public static bool SharesNetworkWith(int process) => Read("/proc/self/ns/net") is { } own && own == Read($"/proc/{process}/ns/net");
}
