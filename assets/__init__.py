"""The sample and the icons, installed as `viewer.assets`."""
