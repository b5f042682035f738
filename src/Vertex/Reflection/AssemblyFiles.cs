using System.Reflection;
using System.Runtime.Loader;

namespace DryadNet.Vertex;

/// <summary>Loads assemblies that were made at run time from files, so that code can be compiled against them and workers be sent them.</summary>
internal static class AssemblyFiles
{
    private static readonly Lazy<string> Folder = new(CreateFolder, LazyThreadSafetyMode.PublicationOnly);

    public static Assembly Load(string name, byte[] image)
    {
        string path = Path.Combine(Folder.Value, $"{name}.dll");
        File.WriteAllBytes(path, image);
        return AssemblyLoadContext.GetLoadContext(typeof(AssemblyFiles).Assembly)!.LoadFromAssemblyPath(path);
    }

    private static string CreateFolder()
    {
        DirectoryInfo folder = Directory.CreateTempSubdirectory("dryadnet-types-");
        AppDomain.CurrentDomain.ProcessExit += (_, _) =>
        {
            try
            {
                folder.Delete(recursive: true);
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                // Windows keeps a loaded assembly's file. It is a few kilobytes in the temporary folder.
            }
        };
        return folder.FullName;
    }
}
