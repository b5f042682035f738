// Query 18 of the Sloan Digital Sky Survey: gravitational lenses, seen as neighboring objects of the same colors.
// It reads two CSV files with headers, or generates a square sky and checks that it finds the lenses planted there.
using DryadNet;
using SkyServer;

int side = 400;
if (args.Length > 2 || (args is [string given] && !(int.TryParse(given, out side) && side > 0)))
{
    Console.Error.WriteLine("usage: SkyServer [OBJECTS-ON-A-SIDE | OBJECTS.csv NEIGHBORS.csv]");
    return 2;
}

try
{
    using var context = DryadContext.Create();
    Sky? sky = args.Length == 2 ? null : new Sky(side);
    Catalog catalog = sky?.Observe(context) ?? new Catalog(context.ReadCsv<PhotoObject>(args[0]), context.ReadCsv<Neighbor>(args[1]));

    // ToDryadTable would keep the tables, and how they are partitioned, for later programs.
    catalog = catalog.Partition(40);
    using DryadTable<PhotoObject> objects = catalog.Objects.Materialize();
    using DryadTable<Neighbor> neighbors = catalog.Neighbors.Materialize();
    long[] lenses = [.. new Catalog(objects, neighbors).Lenses().Order()];

    Console.WriteLine($"{objects.RecordCount:N0} objects, {neighbors.RecordCount:N0} neighbors, {lenses.Length:N0} lenses");
    if (sky is null)
    {
        Array.ForEach(lenses, Console.WriteLine);
        return 0;
    }

    bool valid = lenses.SequenceEqual(sky.PlantedLenses());
    Console.WriteLine(valid ? "Valid: exactly the planted lenses" : "INVALID: not the planted lenses");
    return valid ? 0 : 1;
}
catch (DryadException error)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}
