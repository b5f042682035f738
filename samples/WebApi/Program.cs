// A web API that filters, pages and aggregates a folder of Parquet files. Without --Sales FOLDER it makes up its own.
using DryadNet;
using WebApi;

const int PageSize = 50;

WebApplicationBuilder builder = WebApplication.CreateBuilder(args);
builder.Services.AddDryadNet();
builder.Services.AddHealthChecks().AddDryadNet();

WebApplication app = builder.Build();
string folder = app.Configuration["Sales"] ?? MadeUpSales.Write(app.Services.GetRequiredService<DryadContext>(), app.Lifetime);

app.MapHealthChecks("/health");

// The values in a filter and the number of a page are not part of a query's code, so only a new combination of filters compiles.
app.MapGet(
    "/sales",
    async (DryadContext dryad, [AsParameters] SaleFilter filter, CancellationToken aborted, int page = 1) =>
        page is < 1 or > int.MaxValue / PageSize
            ? Results.Problem("Pages are numbered from 1.", statusCode: StatusCodes.Status400BadRequest)
            : Results.Ok(
                await filter
                    .Apply(dryad.ReadParquet<Sale>(folder))
                    .OrderBy(sale => sale.Id)
                    .Skip((page - 1) * PageSize)
                    .Take(PageSize)
                    .StreamAsync(aborted)
                    .ToListAsync(aborted)
            )
);

app.MapGet(
    "/sales/by-city",
    (DryadContext dryad, [AsParameters] SaleFilter filter, CancellationToken aborted) =>
        filter
            .Apply(dryad.ReadParquet<Sale>(folder))
            .GroupBy(sale => sale.City)
            .Select(city => new
            {
                City = city.Key,
                Sales = city.Count(),
                Total = city.Sum(sale => sale.Amount),
            })
            .OrderByDescending(city => city.Total)
            .StreamAsync(aborted)
);

// Rows go out as they are found, and a slow client slows its job down.
app.MapGet(
    "/sales/export",
    (DryadContext dryad, [AsParameters] SaleFilter filter, CancellationToken aborted) =>
        filter.Apply(dryad.ReadParquet<Sale>(folder)).StreamAsync(aborted)
);

app.Run();
