from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cms", "0002_search_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="password_exposed_to",
            field=models.CharField(db_default="", default="", editable=False, max_length=64),
        ),
    ]
