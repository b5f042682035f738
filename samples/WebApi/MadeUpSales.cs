using DryadNet;

namespace WebApi;

internal static class MadeUpSales
{
    /// <summary>Writes 100,000 sales of 2025 to a temporary folder, which lasts until the service stops.</summary>
    public static string Write(DryadContext dryad, IHostApplicationLifetime lifetime)
    {
        DirectoryInfo temporary = Directory.CreateTempSubdirectory("sales-");
        lifetime.ApplicationStopped.Register(() => temporary.Delete(recursive: true));
        string folder = $"{temporary.FullName}/sales/";
        string[] cities = ["Oslo", "Lima", "Pune", "Kyoto", "Accra"];
        var newYear = new DateOnly(2025, 1, 1);
        dryad
            .Range(0, 100_000)
            .Select(n => new Sale(n, newYear.AddDays((int)(n % 365)), cities[n % cities.Length], n % 1000 * 0.25m))
            .WriteParquet(folder);
        return folder;
    }
}
